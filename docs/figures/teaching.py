"""The five pictures of `maxagree explain bsh dob`, side by side."""

import io
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.image import imread

import maxagree as ma
from maxagree.display.canvas import render
from maxagree.lessons.examples import example
from maxagree.lessons.pictures import construction_marks, stage_picture
from maxagree.lessons.working import work

chain = ma.chain(ma.BSH, ma.DOB)
working = work(chain, example(chain), 0, None)
pictures = [stage_picture(working.forward[0], "")]
for step, after in zip(working.reduced.steps, working.forward[1:], strict=True):
    pictures.append(stage_picture(after, "", **construction_marks(step)[1]))

sheet = Figure(figsize=(13, 7.6), layout="constrained")
for axes, picture in zip(sheet.subplot_mosaic("aabbcc\n.ddee.").values(), pictures, strict=True):
    axes.imshow(imread(io.BytesIO(render(picture.draw(), "png"))))
    axes.set_axis_off()
sheet.savefig(Path(__file__).parents[1] / "pictures" / "teaching.png", dpi=100)
