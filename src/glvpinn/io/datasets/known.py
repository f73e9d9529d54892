"""What the public data sets are, who made them, and where they are kept."""

from dataclasses import dataclass

from glvpinn.core.errors import InputError, suggest

GITHUB = "https://raw.githubusercontent.com"
CLV = f"{GITHUB}/tyjo/clv/c184cd5f98a8f471f9e6131c88e7c9cf7717cf47/data"
VENTURELLI = f"{GITHUB}/VenturelliLab/Thompson_et_al_2023/79769192a0ebfdf85a0ff1f02a92fcec9113c6f3"


@dataclass(frozen=True)
class Dataset:
    name: str
    summary: str
    units: str
    citation: str
    repository: str
    url: str  # of the folder with the files
    checksums: dict[str, str]  # SHA-256 by file name

    @property
    def credit(self) -> str:
        return (
            f"{self.name}: {self.summary}\nUnits: {self.units}\nPlease cite: {self.citation}\n"
            f"Converted from the copy in {self.repository} (MIT licence).\n"
        )


_ALL = (
    Dataset(
        name="stein2013",
        summary="11 gut taxa in 9 mice, with clindamycin and a C. difficile challenge",
        units="1e11 DNA copies per cm³; days",
        citation="Stein, Bucci, Toussaint, Buffie, Rätsch, Pamer, Sander and Xavier (2013), "
        "PLoS Computational Biology 9:e1003388, doi:10.1371/journal.pcbi.1003388",
        repository="github.com/tyjo/clv",
        url=f"{CLV}/stein",
        checksums={
            "raw_data.csv": "a141d18cb8578b7bfd01dfd92ddec8a02b5d83edc88cb49c3115dfeb2250f7a5"
        },
    ),
    Dataset(
        name="bucci2016_diet",
        summary="13 Clostridia strains in 7 mice, 5 of them with a switch of diet",
        units="concentrations in a unit that the files do not state; days",
        citation="Bucci et al. (2016), Genome Biology 17:121, doi:10.1186/s13059-016-0980-6",
        repository="github.com/tyjo/clv",
        url=f"{CLV}/bucci/data_diet",
        checksums={
            "counts.txt": "9b3db818410aca18fd67d84d4d677bf1314bb6f003bc3d8651007f997cdeb951",
            "biomass.txt": "e6426e854aea3eb463612dcce0317e71edf1953e3e41f39904893b8dbc55f7ec",
            "metadata.txt": "2eded143f64a9ea7f1316a31ec2e82954281d839c77c521571a4a7bc993c11e4",
        },
    ),
    Dataset(
        name="baranwal2022",
        summary="25 gut species in 95 cultured communities, at 4 times each",
        units="optical density by species; hours",
        citation="Baranwal, Clark, Thompson, Sun, Hero and Venturelli (2022), eLife 11:e73870",
        repository="github.com/VenturelliLab/Thompson_et_al_2023",
        url=f"{VENTURELLI}/Data",
        checksums={
            "2021_02_19_MultifunctionalDynamicData.csv": (
                "331bc5820bae47d53c68286e2ddeb95a91994dd4beee908850181ca43599480e"
            )
        },
    ),
)
DATASETS = {dataset.name: dataset for dataset in _ALL}


def find_dataset(name: str) -> Dataset:
    if name.lower() not in DATASETS:
        raise InputError(f"There is no data set '{name}'. {suggest(name, DATASETS)}")
    return DATASETS[name.lower()]
