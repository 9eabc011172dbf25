"""The import root that N.E.K.O plugins expect. The SDK is `plugin.sdk.plugin`."""
