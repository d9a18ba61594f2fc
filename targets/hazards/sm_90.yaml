extends: [hazards/sm_80]
