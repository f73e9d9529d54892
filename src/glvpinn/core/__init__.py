"""The gLV equation and the records that every other part exchanges."""
