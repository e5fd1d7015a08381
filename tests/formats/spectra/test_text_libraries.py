"""Libraries as text, as folders, and on other bands."""

import numpy as np
import pytest

from hsiviewer import InputError, Library, read_library

WAVELENGTHS = [412.5, 650, 1037.5]
SPECTRA = [[0.15, 0.25, 0.3], [0.85, np.nan, 0.125]]
TABLES = {
    "plain": "wavelength,Soil,Blue tarp\n412.5,.15,.85\n650,.25,\n1037.5,.3,.125",
    "german": "\ufeffFeld 2024\r\n\r\nnm;Soil;Blue tarp\r\n412,5;0,15;0,85\r\n"
    "650;0,25;#N/A\r\n1.037,5;0,3;0,125\r\n",
    "spaces": '# note\n# um Soil "Blue tarp"\n1.0375 .3 .125\n0.65  .25 -1.23e34\n0.4125 .15 .85',
    "aligned": "Wavelength (nm)  Soil  Blue tarp\n412.5  .15  .85\n650  .25  NaN\n1037.5  .3  .125",
    "units row": "Wavelength\tSoil\tBlue tarp\nnm\t%\t%\n412.5\t15\t85\n650\t25\t-9999\n1037.5\t30\t12.5",
    "percent signs": "wl,Soil,Blue tarp\n412.5,15%,85%\n650,25%,NaN\n1037.5,30%,12.5%\nMean,23%,49%",
    "indexed": ",Soil,wavelength,Blue tarp\n0,.15,412.5,.85\n1,.25,650,\n2,.3,1037.5,.125",
    "rows": "name,site,412.5,650,1037.5\nSoil,north,.15,.25,.3\nBlue tarp,south,.85,,.125",
    "pairs": "nm,Soil,nm,Blue tarp\n412.5,.15,412.5,.85\n650,.25,650,\n1037.5,.3,1037.5,.125",
    "plot": "ENVI ASCII Plot File [Mon Jan 01 2024]\nColumn 1: Wavelength\nColumn 2: Soil~~2\n"
    "Column 3: Blue tarp~~3\n 0.4125 .15 .85\n 0.65 .25 NaN\n 1.0375 .3 .125",
}
ECOSTRESS = (
    "Name: Pale loam\nType: soil\nSample No.: 86\nDescription: Pale, 12, 13 silty\n"
    "X Units: Wavelength (micrometers)\nY Units:Reflectance (percent)\nNumber of X Values: 3\n\n"
    "2.0\t 40\n1.0\t 20\n 0.5\t 10\n"
)


def write(folder, text, name="field.csv"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def write_usgs(folder):
    write(folder, " splib07a Record=23: Wavelengths\n 5e-001\n 1.0\n 1.5\n", "splib07a_Wavelengths_A.txt")
    write(folder, " splib07a Record=24: Wavelengths\n 0.4\n 0.6\n", "splib07a_Wavelengths_B.txt")
    return write(
        folder, " splib07a Record=9: Nylon   Red\n .1\n-1.23e+034\n .3\n", "ChapterA/splib07a_Nylon.txt"
    )


@pytest.mark.parametrize("form", TABLES)
def test_every_form_of_table_gives_the_same_library(tmp_path, form):
    library = read_library(write(tmp_path, TABLES[form]))
    assert library.names == ("Soil", "Blue tarp")
    np.testing.assert_allclose(library.wavelengths, WAVELENGTHS)
    np.testing.assert_allclose(library.spectra, SPECTRA)


def test_names_that_look_like_something_else_stay_names(tmp_path):
    text = "wavelength,Wavellite,Cotton 50%,101,101\n400,.1,.2,.3,.4\n500,.2,.3,.4,.5"
    library = read_library(write(tmp_path, text))
    assert library.names == ("Wavellite", "Cotton 50%", "101", "101 (2)")
    np.testing.assert_allclose(library.spectra[:, 0], [0.1, 0.2, 0.3, 0.4])


def test_ecostress(tmp_path):
    library = read_library(write(tmp_path, ECOSTRESS, "soil.spectrum.txt"))
    assert library.names == ("Pale loam",)
    assert library.quantity == "reflectance"
    np.testing.assert_allclose([library.wavelengths, *library.spectra], [[500, 1000, 2000], [0.1, 0.2, 0.4]])


def test_usgs_finds_its_wavelengths_or_says_why_not(tmp_path):
    file = write_usgs(tmp_path)
    library = read_library(file)
    assert library.names == ("Nylon Red",)
    np.testing.assert_allclose(
        [library.wavelengths, *library.spectra], [[500, 1000, 1500], [0.1, np.nan, 0.3]]
    )
    write(tmp_path, " splib07a Record=25: Wavelengths\n 0.4\n 0.6\n 0.8\n", "splib07a_Wavelengths_C.txt")
    with pytest.raises(InputError, match="several lists"):
        read_library(file)
    for wavelengths in tmp_path.glob("*.txt"):
        wavelengths.unlink()
    with pytest.raises(InputError, match="needs the USGS file of its 3 wavelengths"):
        read_library(file)


def test_a_folder_joins_its_files_on_one_scale_and_names_what_it_left_out(tmp_path):
    write_usgs(tmp_path)
    write(tmp_path, ECOSTRESS, "soil.txt")
    write(tmp_path, "Wavelength;roof.asd\n500; 5000\n750; 6000\n", "roof.asd.txt")
    write(tmp_path, "Measured in May.", "readme.txt")
    library = read_library(tmp_path).select("nylon", "loam", "roof")
    assert library.wavelengths.tolist() == [500, 750, 1000, 1500, 2000]
    np.testing.assert_allclose(library.spectra[1:, :3], [[0.1, 0.15, 0.2], [0.5, 0.6, np.nan]])
    assert "readme.txt" in library.notes[0]
    assert "roof.asd.txt" in library.notes[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nm,a\n400,.1\n500,high\n600,.2", "Line 3 of field.csv has 'high'"),
        ("nm,a,b\nc.400,.1,.2\n500,.2,.3\n600,.2,.4", "Line 2 of field.csv has 'c.400'"),
        ("nm,a\n400,0,1\n500,0,2", "has 3 cells, and the table has 2 columns"),
        ("nm;a\n400;1,564\n500;949", "decimals or thousands"),
        ("nm;a\n400;1.564\n500;949", "decimals or thousands"),
        ("nm,a\n400,.1\n,.2\n600,.3", "without a wavelength"),
        ("a,b\n.3,.1\n.2,.2\n.4,.1", "no column of wavelengths"),
        ("nm Dry soil Tarp\n400 .1 .2\n500 .2 .3", "4 headings and 3 columns"),
        ("nm,a\n", "holds no spectra"),
        ("nm,Grün\n400,.1\n500,.2".encode("cp1252"), "CSV UTF-8"),
        ("nm,a\n400,.1\n500,.2".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_library(write(tmp_path, text))


def test_materials_are_chosen_by_name():
    library = Library("l", ("Tarp", "Tarp, blue", "Red tarp"), np.array([400.0, 500]), np.ones((3, 2)))
    assert library.select("tarp", "BLUE").names == ("Tarp", "Tarp, blue")
    with pytest.raises(InputError, match="fits 3 names"):
        library.select("arp")
    with pytest.raises(InputError, match=r"no material named 'Red trap'.*'Red tarp'"):
        library.select("Red trap")


@pytest.mark.parametrize("width", [6.0, 20.0])
def test_resampling_is_a_gaussian_mean_of_the_bands_width(width):
    fine = np.arange(400.0, 900)
    spectrum = 0.5 - 0.3 * np.exp(-(((fine - 612) / 6) ** 2))
    wanted = np.array([590.0, 600, 610, 620])
    weights = 0.5 ** ((2 * (fine - wanted[:, None]) / width) ** 2)
    found = Library("l", ("a",), fine, spectrum[None]).resampled(wanted, np.full(4, width))
    np.testing.assert_allclose(found[0], weights @ spectrum / weights.sum(axis=1), atol=5e-4)


def test_noisy_water_bands_and_missing_rows_are_not_matched():
    fine = np.arange(1000.0, 2300)
    laboratory = 0.5 - 0.3 * np.exp(-(((fine - 1410) / 15) ** 2))
    field = laboratory + (abs(fine - 1400) < 40) * np.random.default_rng(0).normal(0, 0.5, len(fine))
    kept = abs(fine - 1870) > 60
    library = Library("l", ("a", "b"), fine[kept], np.array([laboratory, field])[:, kept])
    found = library.resampled(np.array([1300.0, 1410, 1870]), np.full(3, 10.0))
    assert np.isfinite(found).tolist() == [[True, True, False], [True, False, False]]
