"""The tiny Hermes loads no plugins, so this reports the platform that Cotal's plugin would have connected."""

from hermes_cli import gateway, main

connect_the_others = gateway.Gateway.connect


def connect(self):
    self.report(platforms={**self.state["platforms"], "cotal": {"state": "connected", "updated_at": gateway.now()}})
    return connect_the_others(self)


gateway.Gateway.connect = connect
main.main()
