from docs import readme


def test_the_readmes_drawing_is_what_the_product_draws(tmp_path, pipeline):
    """If it is not, run `make readme`. The fixture is there to skip this where the encoder cannot be had."""
    assert readme.DRAWING.findall(readme.README.read_text("utf-8")) == [readme.draw(tmp_path / "sample.db")]
