"""Files that may well hold posts, but that tweetlab cannot read: say what each is, and what to do."""

import re

from tweetlab.readers.batch import Batch
from tweetlab.readers.document import Document, FileFormat

_ADVICE = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as .xlsx, with no password",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or rar archive; unpack it first",
    rb"(?:RD[AX][23]\n)?X\n\0\0\0": "a file of R's own; save it with readr::write_csv",
    rb"\x80[\x04\x05]\x95": "a Python pickle, which is never opened; pass the DataFrame to load",
    rb"\[?\{u?'\w+': ": "records printed by Python, which are not JSON; save them with json.dump",
    rb"(?:\w+\s+)?(?:\d{15,20}\s+)+\d*\Z": "a list of ids; the posts themselves are needed",
}


def _advice(document: Document) -> str | None:
    return next((advice for start, advice in _ADVICE.items() if re.match(start, document.head[:512])), None)


def _read(document: Document, batch: Batch) -> None:
    batch.note(f"{batch.member or 'It'} is {_advice(document)}")


FORMAT = FileFormat(lambda document: bool(_advice(document)), _read)
