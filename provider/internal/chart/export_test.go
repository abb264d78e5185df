package chart

var ParseObjects = parseObjects
