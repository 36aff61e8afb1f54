"""From what users send to valid articles.

Start with `files`: it opens a source, `formats` picks its reader, and that yields rows. `validation.receive`
then turns a row into an article, by the column names in `layouts`.

To add an input format, write a module with a reader, which takes a `Source` and yields (place, row) pairs, as
`wires.read_wire` does. Return it from `formats.format_of`, and add its file suffix to `formats.SUFFIXES`.
"""
