"""Answers for photos over HTTP, from an ONNX export. It needs Flask, ONNX Runtime and Pillow.

python service.py model.onnx 8000
curl --data-binary @photo.jpg http://127.0.0.1:8000/assess
"""

import io
import json
import sys

import flask
import numpy as np
import onnxruntime
from PIL import ExifTags, Image, ImageCms, ImageOps

MOST_BYTES, MOST_PIXELS = 20 * 2**20, 60_000_000


def pixels_of(image, how):
    """Follows the preprocessing that the file describes, for an ordinary 8-bit image."""
    (height, width, channels), (black, white) = how["shape"], how["value_range"]
    if side := how["jpeg_draft"]:
        image.draft(None, (side, side))
    profile, image = image.info.get("icc_profile"), ImageOps.exif_transpose(image)
    if profile and image.mode in ("RGB", "CMYK"):
        own, srgb = io.BytesIO(profile), ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, own, srgb, outputMode="RGB")
    image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB").resize((width, height), Image.Resampling[how["resample"]])
    values = np.atleast_3d(image.convert("L" if channels == 1 else "RGB"))
    return np.float32(black + values * ((white - black) / 255))


def make_app(path):
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    about = json.loads(session.get_modelmeta().custom_metadata_map["prob_psenn"])
    how, names = about["input"], [output.name for output in session.get_outputs()]
    reading = how["reading"]
    is_cropped = how["kind"] == "photos" and reading["decoding"]["resize"] != "stretch"
    is_plain = not (is_cropped or reading["ink"] or reading["ranges"])
    if how["kind"] == "vectors" or not is_plain:
        sys.exit("This model reads its inputs in a special way. Serve it with prob_psenn_tf.load.")
    app = flask.Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MOST_BYTES

    @app.post("/assess")
    def assess():
        try:
            image = Image.open(
                io.BytesIO(flask.request.get_data()), formats=("JPEG", "PNG", "WEBP")
            )
            if image.width * image.height > MOST_PIXELS:
                return {"error": "Send an image of at most 60 megapixels."}, 413
            if image.mode.startswith(("I", "F")):
                return {"error": "Send an 8-bit image."}, 415
            is_turned = image.getexif().get(ExifTags.Base.Orientation, 1) > 4
            size, pixels = image.size[:: -1 if is_turned else 1], pixels_of(image, how)
        except (OSError, ImageCms.PyCMSError, Image.DecompressionBombError):
            return {"error": "Send a whole JPEG, PNG or WebP file as the body."}, 400
        outputs = session.run(names, {"images": pixels[None]})
        out = {name: values[0] for name, values in zip(names, outputs, strict=True)}
        answer = {
            "label": about["class_names"][out["class_index"]],
            "probability": float(out["probability"]),
            "abstain": bool(out["abstain"]),
            "reason": about["reasons"][out["reason_index"]] if out["abstain"] else None,
        }
        if "novelty" in out:
            answer["novelty"] = float(out["novelty"])
        if answer["abstain"] and len(about["class_names"]) == 1:
            answer["label"] = None  # It is not normal.
        if "box" in out and np.isfinite(out["box"]).all():
            answer["box"] = np.round(
                out["box"] * np.tile(np.divide(size, how["shape"][1::-1]), 2)
            ).tolist()
        return answer

    return app


if __name__ == "__main__":
    make_app(sys.argv[1]).run("127.0.0.1", int(sys.argv[2]) if sys.argv[2:] else 8000)
