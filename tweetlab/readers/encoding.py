"""Which encoding a file of text was saved in."""

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
_EAST_ASIAN = ["cp932", "cp949", "gb18030", "big5"]
_ONE_BYTE = ["mac_roman", *(f"cp{number}" for number in range(1250, 1257))]


def encoding_of(data: bytes) -> str | None:
    """One of those that Windows and Excel for Mac save in, or None if the bytes are not text.

    >>> encoding_of("Grüße".encode())
    'utf-8'
    """
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_UNICODE + _EAST_ASIAN + _ONE_BYTE
    )
    return found["encoding"] and found["encoding"].lower()
