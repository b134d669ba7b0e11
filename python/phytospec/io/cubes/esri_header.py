"""ESRI's header of a BIL, BIP or BSQ file, put into ENVI's words."""

import re

_TYPES = {"u8": 1, "s16": 2, "s32": 3, "f32": 4, "f64": 5, "u16": 12, "u32": 13}
_RENAMED = {
    "nrows": "lines",
    "ncols": "samples",
    "nbands": "bands",
    "layout": "interleave",
    "skipbytes": "header offset",
    "nodata": "data ignore value",
    "nodata_value": "data ignore value",
    "integrationtime": "integration time",
}


def is_esri(text: str) -> bool:
    return all(re.search(rf"(?im)^[ \t]*{key}[ \t]+[0-9]", text) for key in ("nrows", "ncols"))


def _require_no_padding(own: dict[str, str], layout: str, bits: int) -> None:
    row = int(own["ncols"]) * bits // 8
    whole_row = row * int(own.get("nbands", 1))
    plain = {"bandrowbytes": [row], "bandgapbytes": [0]}
    plain["totalrowbytes"] = [whole_row, row] if layout == "bsq" else [whole_row]
    for key, sizes in plain.items():
        if int(own.get(key, sizes[0])) not in sizes:
            raise ValueError(f"its {key.upper()} pads the rows, which cannot be read")


def _map_info(own: dict[str, str]) -> str | None:
    """ULXMAP and ULYMAP are the first pixel's centre."""
    if "ulxmap" not in own or "ulymap" not in own:
        return None
    size = own.get("xdim", "1"), own.get("ydim", "1")
    return ", ".join(["Arbitrary", "1.5", "1.5", own["ulxmap"], own["ulymap"], *size])


def esri_fields(text: str) -> dict[str, str]:
    own = dict(re.findall(r"(?m)^[ \t]*([a-z_]+)[ \t]+(\S+)", text.lower()))
    fields = {"bands": "1", "interleave": "bil", "header offset": "0"}
    fields |= {name: own[key] for key, name in _RENAMED.items() if key in own}
    bits = int(own.get("nbits", 8))
    kind = f"{own.get('pixeltype', 'u')[0]}{bits}"
    if kind not in _TYPES:
        raise ValueError(f"values of {bits} bits and this PIXELTYPE cannot be read")
    _require_no_padding(own, fields["interleave"], bits)
    fields["data type"] = str(_TYPES[kind])
    if "byteorder" in own:
        fields["byte order"] = "1" if own["byteorder"].startswith("m") else "0"
    if listed := re.search(r"(?im)^[ \t]*wavelengths\s([-+0-9.,\s]+)", text):
        fields["wavelength"] = listed[1].strip()
    if place := _map_info(own):
        fields["map info"] = place
    return fields
