%{ for k, v in a ~}
${k}=${upper(v)}
%{ endfor ~}
