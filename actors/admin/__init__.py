"""Work on the whole profile: backups, exports, purges and the doctor."""
