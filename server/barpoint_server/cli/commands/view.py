"""`barpoint view`."""

from barpoint_server.cli import options
from barpoint_server.store.database import Database
from barpoint_server.store.tokens import admin_token_for
from barpoint_server.support.listening import ListenConfig
from barpoint_server.web.app import serve_page
from barpoint_server.web.process import listen_for_page, web_config


def command(
    web: options.Web = None,
    web_hosts: options.WebHosts = None,
    private: options.Private = False,
    tls_cert: options.TlsCert = "",
    tls_key: options.TlsKey = "",
    insecure: options.Insecure = False,
    db: options.Db = options.DEFAULT_DB,
) -> None:
    listening = ListenConfig(tls_cert=tls_cert, tls_key=tls_key, insecure=insecure, private=private)
    listening.check()
    with Database(db) as database:
        token = admin_token_for(database.location) if private else ""
    listener = listen_for_page(web, listening, web_hosts or ())
    with listener.socket:
        print(f"Watch at {listener.url}", flush=True)
        serve_page(web_config(db, listening, listener, token), listener.socket)
