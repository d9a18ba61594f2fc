hardware: {}
