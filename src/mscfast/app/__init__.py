"""The page that ``mscfast app`` serves on this computer. It needs the extra ``app``."""
