from mscfast.studies.attributes.building import build_design
from mscfast.studies.attributes.reading import Columns, read_inputs


def design_of(table, response="creativity", qips=None, reading=None, **columns):
    named = Columns(response=response, **columns)
    return build_design(read_inputs(table, named, qips, **reading or {}), named)
