"""The reference host: its page and sandbox, a preview of any server's views, and a headless run of one."""
