"""A wheel links recwire into the extension, which GLib then points into."""

import subprocess

from recwire import _native


def test_the_extension_stays_loaded():
    assert b"NODELETE" in subprocess.check_output(["readelf", "--dynamic", _native.__file__])
