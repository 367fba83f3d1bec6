"""The rating study that ``mscfast collect`` serves. It needs the extra ``app``.

`mscfast.data.collected` reads what it has collected.
"""
