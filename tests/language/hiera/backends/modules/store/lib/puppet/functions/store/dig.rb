Puppet::Functions.create_function(:'store::dig') do
  def dig(segments, _options, context)
    context.not_found unless segments.first == 'dug' || segments == %w[tree a]
    segments.first == 'dug' ? segments : { 'high' => 1 }
  end
end
