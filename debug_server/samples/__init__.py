"""Seeded sample data: people, pictures and sounds. Faker and Pillow load at first use, since they load slowly."""
