realize User['nobody']
