require 'puppet/resource_api'

Puppet::ResourceApi.register_type(
  name: 'marker',
  desc: 'A file in /srv/t/markers.',
  attributes: {
    name: { type: 'String', desc: 'Its name.', behaviour: :namevar },
    ensure: { type: 'Enum[present, absent]', desc: 'Whether it is there.', default: 'present' },
    text: { type: 'Optional[String]', desc: 'What it holds.' }
  },
  autorequire: { file: '/srv/t/markers' }
)
