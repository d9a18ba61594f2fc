hazards: {}
