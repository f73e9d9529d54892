"""Three public time series, fetched from their sources. The package ships none of their files."""

from glvpinn.io.datasets.fetch import get_dataset, load_dataset
from glvpinn.io.datasets.known import DATASETS, Dataset, find_dataset

__all__ = ["DATASETS", "Dataset", "find_dataset", "get_dataset", "load_dataset"]
