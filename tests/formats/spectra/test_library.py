import numpy as np
import pytest

from hsiviewer import InputError
from hsiviewer.formats.spectra.library import read_library
from tests.scenes import blend, listed, write_envi

CENTRES = np.arange(400.0, 1001)
SPECTRA = np.array([CENTRES, np.where(CENTRES < 800, 5000, -1)])


def write_library(folder, names="ramp, flat roof"):
    extra = (
        listed("wavelength", CENTRES / 1000)
        + f"file type = ENVI Spectral Library\nspectra names = {{{names}}}\n"
        + "data ignore value = -1\nreflectance scale factor = 10000"
    )
    return write_envi(folder, SPECTRA[..., None], "bsq", extra, "field.sli")


@pytest.mark.parametrize("picked", ["field.sli", "field.hdr"])
@pytest.mark.parametrize(
    "wanted",
    [[500, 510, 520, 530, 515, 525, 535, 900, 910, 1500], [900, 500, 1500, 520, 300, 910, 510, 510], [700]],
)
def test_spectra_are_resampled_where_the_library_covers(tmp_path, picked, wanted):
    write_library(tmp_path)
    library = read_library(tmp_path / picked)
    wanted = np.array(wanted, float)
    assert (library.name, library.names) == ("field", ("ramp", "flat roof"))
    covered = (wanted >= 400) & (wanted <= 1000)
    right = np.where([covered, covered & (wanted < 800)], [wanted / 10000, np.full(len(wanted), 0.5)], np.nan)
    np.testing.assert_allclose(library.resampled(wanted), right, rtol=1e-4)


def test_refusals(tmp_path):
    with pytest.raises(InputError, match="not an ENVI spectral library"):
        read_library(write_envi(tmp_path, blend(3, 3, 3)))
    with pytest.raises(InputError, match="names 3 spectra and holds 2"):
        read_library(write_library(tmp_path, "ramp, roof, flat"))
