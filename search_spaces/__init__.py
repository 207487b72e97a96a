"""What can be built: spaces, designs, blocks and their costs.

Importing this package lets stock Ultralytics load our YAML and `.pt` files. The import is cheap:
the bridge goes in when Ultralytics itself is imported, whether that is earlier or later.
"""

from wrapt import register_post_import_hook

from search_spaces import bridge

register_post_import_hook(bridge.install, "ultralytics.nn.tasks")
