# For a resource that only describes something to others. It passes on order, and no refresh.

function Get-Changes {}
