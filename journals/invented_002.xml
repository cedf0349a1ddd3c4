<?xml version="1.0"?>
<posts>
</posts>
