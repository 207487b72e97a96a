"""Run trials on Ray Tune. Importing this package first is what keeps Ray off the network."""

import os

# Ray reads these as it is imported, and its own processes inherit them.
os.environ.update(
    RAY_USAGE_STATS_ENABLED="0",
    RAY_ENABLE_UV_RUN_RUNTIME_ENV="0",  # Or `uv run` would upload the working directory.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # Keeps every listener on 127.0.0.1.
    RAY_AIR_NEW_OUTPUT="0",  # The new one prints its tables even when told to be quiet.
    RAY_worker_niceness="0",  # Or any other busy program would take the whole budget.
    RAY_CHDIR_TO_TRIAL_DIR="0",  # That folder is removed as soon as its trial ends.
    TUNE_GLOBAL_CHECKPOINT_S="1e9",  # Tune's own record is never read, and grows.
    TUNE_DISABLE_SIGINT_HANDLER="1",
    TUNE_DISABLE_AUTO_CALLBACK_LOGGERS="1",
)
