import pytest

from hsiviewer import InputError
from hsiviewer.formats.spectra.wavelengths import read_wavelengths

WANTED = [412.5, 650, 1037.25, 2200]


def read(tmp_path, text, bands=4):
    (tmp_path / "list.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_wavelengths(tmp_path / "list.txt", bands)


@pytest.mark.parametrize(
    "text",
    [
        "412.5\n650\n1037.25\n2200",
        "\ufeffWavelength (nm)\r\n412.5\r\n\r\n650\r\n1037.25\r\n2200\r\n\r\n",
        "412.5,650,1037.25,2200,",
        "412.5 650 1037.25 2200",
        "wavelength = {412.5, 650,\n 1037.25, 2200}",
        "[4.125e-01 6.5e-01\n 1.03725 2.2]",
        "band;nm\n1;412,5\n2;650\n3;1 037,25\n4;2\xa0200",
        "0.4125\n0.65\n1.03725\n2.2",
        "412,5\n650\n1037,25\n2200",
        "412.5 nm\n650 nm\n1037.25 nm\n2200 nm",
        "1 412.5 9.8\n2 650 9.9\n3 1037.25 10.1\n4 2200 10.4",
        "# index centre width\n0\t0.4125\t0.0098\n1\t0.65\t0.0099\n2\t1.03725\t0.01\n3\t2.2\t0.011",
        "Camera 7, 2024\n\nBand;FWHM;Wellenlänge\n1;9,8;412,5\n2;9,9;650\n3;9,9;1.037,25\n4;10;2.200".encode(
            "cp1252"
        ),
        'band,wavelength\nB1,412.5\nB2,650\nB3,"1,037.25"\nB4,"2,200"',
        "start,centre,end\n410,412.5,415\n645,650,655\n1030,1037.25,1040\n2190,2200,2210",
        "band,1,2,3,4\nwavelength,412.5,650,1037.25,2200\nfwhm,9,9,9,9",
        "ENVI\nbands = 4\nwavelength units = Micrometers\nwavelength = {0.4125, 0.65, 1.03725, 2.2}",
    ],
)
def test_lists_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == pytest.approx(WANTED)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("412.5\n650\n1037.25", "lists 3 wavelengths, .* has 4 bands"),
        ("1\n2\n3\n4", "no list of wavelengths"),
        ("400,410\n500,510\n600,610\n700,710".replace(",", ", "), "several lists"),
        ("412.5\n650\nn/a\n1037.25\n2200", "2 wavelengths, from 412.5 up to 'n/a'"),
        ("412.5\n650\n1037.25\n2200".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_doubtful_list_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
