"""Keeps strangers from filling the disk.

waitress stores a request's whole body, of up to the upload limit, before the app may refuse it.
"""

import math
from io import BytesIO
from typing import Any

from flask import Flask
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser, ParsingError

from components.server.sign_in import LARGEST_FORM_BYTES


class _Nowhere(BytesIO):
    """A buffer for waitress that stays empty."""

    def append(self, data: bytes) -> None:
        pass

    def getfile(self) -> BytesIO:
        return self


def keep_only_welcome_bodies(listener: Any, server: Flask) -> None:
    """Have a waitress server ask the app's gate, as soon as it has a large request's headers.

    Any other body is read and dropped, since a browser shows the app's refusal only once it has
    sent everything.
    """

    class Parser(HTTPRequestParser):
        sender = ""

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if not self.chunked and self.content_length <= LARGEST_FORM_BYTES:
                return
            headers = {f"HTTP_{name}": value for name, value in self.headers.items()}
            headers["REMOTE_ADDR"] = self.sender
            size = math.inf if self.chunked else self.content_length
            with server.test_request_context(method="POST", environ_overrides=headers):
                if server.extensions["gate"].welcomes_body(size):
                    return
            if self.chunked:  # even its framing is held in memory
                raise ParsingError("Sign in before sending a body of unknown length.")
            self.body_rcv.buf = _Nowhere()

    class Channel(HTTPChannel):
        def parser_class(self, adjustments: Any) -> Parser:
            parser = Parser(adjustments)
            parser.sender = self.addr[0]
            return parser

    listener.channel_class = Channel
