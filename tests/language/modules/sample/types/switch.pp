type Sample::Switch = Enum['on', 'off']
