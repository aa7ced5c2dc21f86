"""Makes the README's pictures from the real app: `python scripts/pictures.py`.

race.png is the Race page as it opens. race.gif is the player, scrubbed through a short race one
frame at a time, so that the result does not depend on the machine's speed.
"""

import io
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, Page

ROOT = Path(__file__).parents[1]
PICTURES = ROOT / "assets" / "pictures"

# Short enough to show each draft, with a seed whose speed-up over SI is close to the expected one.
SCENE = "?preset=starcoder-15b-mbpp&tokens=20&seed=39"
FRAMES = 100
FRAME_MS = 110
HOLD_MS = 2_500
MAX_GIF_BYTES = 2_000_000

_SCRUB = """async (scrubber, share) => {
  scrubber.value = share;
  scrubber.dispatchEvent(new Event("input"));
  await new Promise(requestAnimationFrame);
}"""


def open_race(browser: Browser, url: str, width: int, height: int) -> Page:
    page = browser.new_page(viewport={"width": width, "height": height})
    page.goto(url)
    page.wait_for_selector(".track")
    page.wait_for_selector(".js-plotly-plot")
    page.wait_for_selector("[data-test-script-state=notRunning]")
    page.wait_for_timeout(1_000)
    return page


def frame(page: Page, share: float) -> Image.Image:
    page.locator(".scrubber").evaluate(_SCRUB, share)
    picture = page.screenshot(clip=page.locator(".player").bounding_box())
    return Image.open(io.BytesIO(picture)).convert("RGB")


def in_one_palette(frames: list[Image.Image]) -> Iterator[Image.Image]:
    """So that a frame stores only what changed. Pillow's own mapping would turn white to grey."""
    sample = Image.fromarray(np.concatenate([np.asarray(each) for each in frames[::25]]))
    palette = sample.quantize(255).getpalette() or []
    colours = np.array(palette).reshape(-1, 3)
    for each in frames:
        packed = np.asarray(each.convert("RGBA")).view(np.uint32).ravel()
        distinct, pixels = np.unique(packed, return_inverse=True)
        offsets = distinct.view(np.uint8).reshape(-1, 1, 4)[..., :3] - colours
        nearest = (offsets**2).sum(axis=-1).argmin(axis=-1).astype(np.uint8)
        mapped = Image.frombytes("P", each.size, nearest[pixels].tobytes())
        mapped.putpalette(palette)
        yield mapped


def save_animation(page: Page, path: Path) -> None:
    # The finished race comes first, for viewers that show only one frame. Then time speeds up,
    # since only Plain is still running by the second half.
    shares = [1, *((index / FRAMES + (index / FRAMES) ** 4) / 2 for index in range(FRAMES))]
    first, *rest = in_one_palette([frame(page, share) for share in shares])
    durations_ms = [HOLD_MS] + [FRAME_MS] * len(rest)
    first.save(path, save_all=True, append_images=rest, duration=durations_ms, loop=0)
    if path.stat().st_size > MAX_GIF_BYTES:
        sys.exit(f"{path.name} is over {MAX_GIF_BYTES:,} bytes: use fewer frames.")


def main() -> None:
    sys.path.insert(0, str(ROOT / "tests"))
    serving = import_module("serving")
    PICTURES.mkdir(exist_ok=True)
    with serving.served() as (url, _), serving.chromium() as browser:
        open_race(browser, url, 1400, 1280).screenshot(path=PICTURES / "race.png")
        save_animation(open_race(browser, url + SCENE, 1280, 1000), PICTURES / "race.gif")
    for picture in sorted(PICTURES.glob("race.*")):
        print(f"{picture.relative_to(ROOT)}: {picture.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
