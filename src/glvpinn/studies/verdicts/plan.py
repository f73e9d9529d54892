"""From the `verdicts` settings to jobs and files."""

from glvpinn.core.seeds import derive_seed
from glvpinn.studies.scored.plan import ScoredPlan, check_names
from glvpinn.studies.task import Series


class VerdictPlan(ScoredPlan):
    package = "verdicts"
    target = "study_f"
    category = "Verdicts"
    table = "studyF_verdicts"
    fits_table = "studyF_fits"
    figure_module = "glvpinn.studies.verdicts.figure"

    def add_rows(self) -> None:
        settings, resolver = self.config.verdicts, self.resolver
        check_names(settings.generators, resolver.generators, "verdicts.generators")
        check_names(settings.methods, resolver.methods, "verdicts.methods")
        check_names(settings.on_some, resolver.methods, "verdicts.on_some")
        for method, names in settings.on_some.items():
            check_names(names, resolver.generators, f"verdicts.on_some.{method}")
        for name in dict.fromkeys(settings.generators):
            series = Series(
                generator=self.generator(name, settings.changes, "verdicts.changes"),
                # With one seed for all, the whole study would rest on a few communities.
                seed=derive_seed(self.config.seed, "verdicts", name),
            )
            further = [method for method, names in settings.on_some.items() if name in names]
            for method in dict.fromkeys([*settings.methods, *further]):
                self.add_row((method, name), series, method, settings.simulations)
