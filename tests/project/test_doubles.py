"""The scripted servers themselves, where a fault of theirs would fail other tests by chance."""

import socket

import pytest

BODY = b'{"model": "m1", "input": [{"role": "user", "content": "Hello"}]}'


@pytest.mark.parametrize("sent", [0, len(BODY) // 2, len(BODY)])
def test_only_a_whole_request_reaches_the_model(model, capfd, sent):
    head = f"POST /v1/responses HTTP/1.1\r\nUser-Agent: test\r\nContent-Length: {len(BODY)}\r\n\r\n"
    with socket.create_connection(model.server_address, timeout=30) as client:
        client.sendall(head.encode() + BODY[:sent])
        client.shutdown(socket.SHUT_WR)
        with client.makefile("rb") as stream:
            reply = stream.read()
    is_whole = sent == len(BODY)
    assert reply.startswith(b"HTTP/1.1 200") == is_whole
    assert len(model.log) == int(is_whole)
    assert capfd.readouterr().err == ""
