"""Which of a run's models teach a long training."""

from nas import plugins
from nas.store.records import DataRecord
from nas.store.run import Run
from nas.strategy.front import scored
from trials.teachers import Teacher

_FEWEST, _MOST = 2, 8
_LEAST_SHARE = 0.9  # Of the best score.


def teachers_in(
    run: Run | None, data: DataRecord, plugin: plugins.Installed | None
) -> tuple[Teacher, ...]:
    """The best first. On other data or another split, they may have seen what we score."""
    if run is None or run.record.data.digest != data.digest:
        return ()
    same_plugin = plugin and plugins.identity(plugin.record) == plugins.identity(run.record.plugin)
    kept = [
        trial
        for trial in scored(run.trials + run.repeats)
        if run.folder.weights(trial).exists() and (same_plugin or not trial.design.has_own_block)
    ]
    best = sorted(kept, key=lambda trial: trial.map50, reverse=True)[:_MOST]
    good = tuple(
        Teacher(f"{each.name} (seed {each.seed})", run.blueprint(each), run.folder.weights(each))
        for each in best
        if each.map50 > _LEAST_SHARE * best[0].map50
    )
    return good if len(good) >= _FEWEST else ()
