"""Public studies with an exposure, mediators and an outcome. Each file is downloaded once."""

from dataclasses import dataclass

import pandas as pd

from causalnb.datasets.download import fetch


@dataclass(frozen=True)
class MediationData:
    """The arguments of `mediation`, on the same samples."""

    exposure: pd.Series | pd.DataFrame
    mediators: pd.DataFrame
    outcome: pd.Series
    covariates: pd.DataFrame


def combo() -> MediationData:
    """Fat intake, counts of 45 gut genera and BMI of 96 people, with calories as a covariate.

    From Wu et al. 2011. The intakes are standardised. All was measured at one time, so that the
    gut comes before BMI is an assumption.
    """

    def read(name: str) -> pd.DataFrame:
        return pd.read_csv(fetch(f"combo/{name}.csv"), header=None, skipinitialspace=True)

    genera = read("GeneraFilteredPhylo").iloc[:, -1].str.strip().tolist()
    counts = read("GeneraFilteredCounts").T.set_axis(genera, axis="columns")
    table = pd.DataFrame({"fat": read("FatData")[0], "bmi": read("BMI")[0]})
    table["calories"] = read("CaloriData")[0]
    table.index = counts.index = pd.Index([f"person {k + 1}" for k in table.index], name="sample")
    return MediationData(table["fat"], counts, table["bmi"], table[["calories"]])


def do_mice() -> MediationData:
    """A locus, 8,050 liver proteins and the protein TMEM68 in 192 Diversity Outbred mice.

    From Chick et al. 2016. The locus is the chances of seven founders' haplotypes, and the
    covariates are sex and diet. The proteins have 17% gaps, and TMEM68 is among them. They go by
    their genes' symbols, followed by Ensembl's ID where a gene has several.
    """
    import rdata

    study = rdata.read_rda(fetch("do_mice/Tmem68.rda"))["Tmem68"]
    locus, proteins, target, covariates = (
        study[name].to_pandas().rename_axis(index="mouse")
        for name in ("qtl.geno", "mediator", "target", "covar")
    )
    symbols = study["annotation"]["symbol"].astype(str).loc[proteins.columns]
    proteins.columns = symbols.mask(
        symbols.duplicated(False), symbols + "_" + symbols.index
    ).tolist()
    proteins = proteins.mask(proteins.isna())  # R's NA is a kind of NaN that NumPy warns of
    locus, covariates = (each.rename_axis(columns=None) for each in (locus, covariates))
    return MediationData(locus, proteins, target.rename("TMEM68"), covariates[["sex", "DietHF"]])
