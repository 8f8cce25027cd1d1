# Runs Puppet's own set_owner, set_group and set_mode on descriptors in memory.
# ruby puppet_lists.rb PUPPET_LIB CASES.json prints the descriptor that each case ends with.
require 'json'

module FFI; module Library; end; end

module Puppet
  def self.warning(*) = nil
  def self.debug(*) = nil

  module FFI; module Windows; end; end

  module Util
    module Windows
      module String; end

      module SID
        Nobody, Everyone, CreatorOwner, CreatorGroup = 'S-1-0-0', 'S-1-1-0', 'S-1-3-0', 'S-1-3-1'
        LocalSystem = 'S-1-5-18'
      end
    end
  end
end

def _(text) = text

# A file of Puppet's, without what needs Windows: its requires, and all from `last` on.
def take(name, last = nil, closing = '')
  source = File.read(File.join(ARGV[0], 'puppet', name)).gsub(/^ *(require|extend FFI).*/, '')
  eval(last ? source[0...source.index(last)] + closing : source, TOPLEVEL_BINDING, name)
end

take 'ffi/windows/constants.rb', 'REPLACEFILE_WRITE_THROUGH', "end\nend"
Windows = Puppet::Util::Windows
module Windows::File
  include Puppet::FFI::Windows::Constants
  def self.remove_attributes(*) = nil
end
take 'util/windows/security.rb', 'ACL_REVISION', 'end'
%w[access_control_entry access_control_list security_descriptor].each { |name| take "util/windows/#{name}.rb" }

class InMemory
  include Windows::Security
  attr_reader :descriptor

  def initialize(found)
    list = Windows::AccessControlList.new
    found['Entries'].each { |e| list.send(e['Denies'] ? :deny : :allow, e['Account'], e['Mask'], e['Flags']) }
    @descriptor = Windows::SecurityDescriptor.new(found['Owner'], found['Group'], list, found['IsProtected'])
  end

  def get_security_descriptor(_path) = @descriptor
  def set_security_descriptor(_path, descriptor) = (@descriptor = descriptor)
end

results = JSON.parse(File.read(ARGV[1])).map do |test|
  file, wanted = InMemory.new(test['found']), test['wanted']
  path = test['directory'] ? __dir__ : __FILE__
  file.set_owner(wanted['Owner'], path) if wanted['Owner']
  file.set_group(wanted['Group'], path) if wanted['Group']
  file.set_mode(wanted['Mode'].to_i(8), path, true, !!wanted['Owner'], !!wanted['Group']) if wanted['Mode']
  made = file.descriptor
  entries = made.dacl.map { |e| { Account: e.sid, Mask: e.mask, Flags: e.flags, Denies: e.type == 1 } }
  { Owner: made.owner, Group: made.group, IsProtected: made.protect, Entries: entries }
end
puts JSON.generate(results)
