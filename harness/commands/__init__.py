"""A module for each verb. No command imports another."""
