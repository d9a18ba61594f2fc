scheduling: {}
