"""What the server sends during a request or between requests: notifications, questions and change announcements."""
