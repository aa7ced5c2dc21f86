"""Makes the README's pictures from the real app: `python scripts/pictures.py`.

race.png is the Race page as it opens. race.gif is the player, scrubbed through a short race one
frame at a time, so that the result does not depend on the machine's speed.
"""

import io
import sys
from importlib import import_module
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page

ROOT = Path(__file__).parents[1]
PICTURES = ROOT / "assets" / "pictures"

# Short enough that each draft and pass can be seen.
SCENE = "?preset=starcoder-15b-mbpp&tokens=20&servers=3&reject=6,14"
FRAMES = 130
FRAME_MS = 80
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
    return Image.open(io.BytesIO(page.locator(".player").screenshot())).convert("RGB")


def save_animation(page: Page, path: Path) -> None:
    # The finished race comes first, for viewers that show only one frame.
    frames = [frame(page, share) for share in (1, *(index / FRAMES for index in range(FRAMES)))]
    # One palette for all frames, so that each stores only the pixels that changed.
    sample = Image.new("RGB", (frames[0].width, 2 * frames[0].height))
    sample.paste(frames[0])
    sample.paste(frames[FRAMES // 4], (0, frames[0].height))
    palette = sample.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in frames)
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
