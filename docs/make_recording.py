"""Record the app in a pseudo-terminal, and write playground.gif. Linux only."""

import sys
from functools import cache
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from screen import AppProcess

WIDTH, HEIGHT = 9, 18  # Of one cell, in pixels.
FONTS = Path(matplotlib.get_data_path(), "fonts/ttf")
BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
DOWN = "\x1b[B"
# Keys to press, and how many frames to take after them, with the real seconds between two.
SCRIPT = [("", 5, 0.1), (" ", 44, 0.5), ("1" + DOWN + "\r2" + DOWN * 10 + "\r", 0, 0), (" ", 56, 0.5)]


@cache
def draw_glyph(character: str, bold: bool) -> Image.Image:
    mask = Image.new("L", (WIDTH, HEIGHT))
    drawing = ImageDraw.Draw(mask)
    if "⠀" <= character <= "⣿":
        for bit, (x, y) in enumerate(BRAILLE_DOTS):
            if ord(character) >> bit & 1:
                drawing.rectangle((1 + 4.5 * x, 1 + 4.5 * y, 3 + 4.5 * x, 3 + 4.5 * y), 255)
    elif character in "▀▄█":
        drawing.rectangle((0, 9 * (character == "▄"), WIDTH, 8 if character == "▀" else HEIGHT), 255)
    else:
        name = "DejaVuSansMono-Bold.ttf" if bold and character < "\u2000" else "DejaVuSansMono.ttf"
        drawing.text((0, 0), character, 255, ImageFont.truetype(FONTS / name, 15))
    return mask


def render_screen(app: AppProcess) -> Image.Image:
    image = Image.new("RGB", (app.screen.columns * WIDTH, app.screen.lines * HEIGHT))
    for y in range(app.screen.lines):
        for x in range(app.screen.columns):
            cell, box = app.screen.buffer[y][x], (x * WIDTH, y * HEIGHT, (x + 1) * WIDTH, (y + 1) * HEIGHT)
            image.paste(f"#{cell.bg.replace('default', '121212')}", box)
            if cell.data.strip():
                image.paste(f"#{cell.fg.replace('default', 'dadada')}", box, draw_glyph(cell.data, cell.bold))
    return image


def main() -> None:
    frames = []
    with AppProcess([], (120, 36)) as app:
        app.wait_for_text("ready")
        for keys, count, seconds in SCRIPT:
            for key in keys.replace(DOWN, "\0"):
                app.send_keys(key.replace("\0", DOWN))
                app.read_output(0.1)
            for _ in range(count):
                app.read_output(seconds)
                frames.append(render_screen(app))
            app.read_output(0 if count else 3)
    # One palette for all frames, so that only what changed need be stored.
    sample = Image.new("RGB", (frames[0].width, frames[0].height * len(frames[::10])))
    for index, frame in enumerate(frames[::10]):
        sample.paste(frame, (0, index * frame.height))
    palette = sample.quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(Path(__file__).with_name("playground.gif"), save_all=True, append_images=rest, duration=170, loop=0)


if __name__ == "__main__":
    main()
