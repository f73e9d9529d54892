"""From the `missing_terms` settings to jobs and files."""

from glvpinn.core.errors import InputError
from glvpinn.core.seeds import derive_seed
from glvpinn.studies.missing.settings import TOLD, MissingTask
from glvpinn.studies.scored.plan import ScoredPlan, check_names
from glvpinn.studies.task import Series


class MissingPlan(ScoredPlan):
    package = "missing"
    target = "study_d"
    category = "Beyond gLV"
    table = "studyD_missing_terms"
    fits_table = "studyD_fits"
    figure_module = "glvpinn.report.missing_terms"
    task_type = MissingTask

    def add_rows(self) -> None:
        settings, seed = self.config.missing_terms, derive_seed(self.config.seed, "missing terms")
        check_names(settings.only, self.resolver.generators, "missing_terms.only")
        tiers = {tier: changes for tier, changes in settings.tiers.items() if changes is not None}
        for name in settings.generators:
            for tier, changes in tiers.items():
                generator = self.generator(name, changes, f"missing_terms.tiers.{tier}")
                if not generator.test_starts:
                    raise InputError(f"missing_terms.generators: give '{name}' some test_starts.")
                series = Series(generator=generator, seed=seed)
                for label in settings.only.get(name, settings.methods):
                    told = label == TOLD and generator.terms is not None
                    method = "grey_box" if told else "posterior" if label == TOLD else label
                    labels = (name, tier, label)
                    self.add_row(labels, series, method, settings.simulations, told=told)
