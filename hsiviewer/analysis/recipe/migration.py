"""Bringing the JSON of a recipe from each released format to the next."""

from typing import Any

Fields = dict[str, Any]


def recipe_from_format_1(old: Fields) -> Fields:
    """Format 1 was flat, and left the threshold rule to be implied by its regions."""
    if "method" in old or "setup" in old:  # written by hand in format 2, without the number
        return old
    method = {name: value for name, value in old.items() if name != "format"}
    setup = {name: method.pop(name) for name in ("regions", "mends", "scene") if name in method}
    scene = setup.get("scene") or {}
    keep_flagged = method.pop("keep_flagged", False)
    if method.get("bands") is not None:
        method["bands"] = {
            "indexes": method["bands"],
            "keep_flagged": keep_flagged,
            "among": scene["shape"][2] if scene else None,
            "wavelengths": scene.get("wavelengths"),
        }
    if method.get("rule", "auto") == "auto":
        roles = [region.get("role", "background") for region in setup.get("regions", [])]
        method["rule"] = "false-alarm" if "background" in roles else "top-share"
    method["sensor_corrections"] = False
    detector = method.get("detector")
    if isinstance(detector, dict) and detector.get("name") == "skad":
        # It was never pruned, and must give the same scores again.
        method["detector"] = detector | {"prune_to": detector.get("subsets", 50)}
    if method.pop("reuse_model", False):
        return {"method": method, "setup": setup | {"regions": []}, "fitted_on": setup}
    return {"method": method, "setup": setup}
