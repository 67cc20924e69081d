# A search finds the guide before the API.
search:
  boost: 0.3
