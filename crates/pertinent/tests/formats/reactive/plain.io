input
ping
