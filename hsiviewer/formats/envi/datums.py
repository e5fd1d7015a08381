"""ENVI's names for datums."""

import re

# The EPSG code of each datum's geographic system, by a pattern for its name in capitals and digits alone.
# Names that cover several datums, such as "Indian", or only an ellipsoid, such as "GRS 80", are left out.
DATUMS = {
    r"WGS(19)?84|WORLDGEODETICSYSTEM1984": 4326,
    r"WGS(19)?72": 4322,
    r"NORTHAMERICAN?1983|NAD(19)?83": 4269,
    r"NORTHAMERICAN?1927.*|NAD(19)?27.*": 4267,
    r"EUROPEAN1950.*|ED(19)?50": 4230,
    r"ETRS(19)?89|EUROPEANTERRESTRIALREFERENCESYSTEM1989": 4258,
    r"ORDNANCESURVEYOFGREATBRITAIN(19)?36|OSGB(19)?36": 4277,
    r"SAD(19)?69(BRAZIL)?|SOUTHAMERICAN1969": 4618,
    r"SIRGAS2000": 4674,
    r"GEOCENTRICDATUMOFAUSTRALIA1994|GDA(19)?94": 4283,
    r"GEOCENTRICDATUMOFAUSTRALIA2020|GDA2020": 7844,
    r"AUSTRALIANGEODETIC1966|AGD66": 4202,
    r"AUSTRALIANGEODETIC1984|AGD84": 4203,
    r"NOUVELLETRIANGULATIONFRANCAISEIGN|NTF": 4275,
    r"TOKYO(MEAN)?": 4301,
    r"JGD2000": 4612,
    r"PULKOVO1942": 4284,
    r"CGCS2000|CHINA2000": 4490,
    r"NZGD2000": 4167,
}


def datum_code(name: str) -> int | None:
    """Returns the EPSG code of the geographic system on this datum, or None if the name is not known."""
    plain = re.sub(r"^D_|[^A-Z0-9]", "", name.upper())
    return next((code for pattern, code in DATUMS.items() if re.fullmatch(pattern, plain)), None)
