model: opus
model: haiku
