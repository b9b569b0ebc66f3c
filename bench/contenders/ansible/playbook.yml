- hosts: all
  vars_files: [work.json]
  vars:
    ansible_ssh_args: -F {{ sshConfig }}
  tasks:
    - name: Enable linger
      ansible.builtin.command: loginctl enable-linger
      args: { creates: /var/lib/systemd/linger/agent }

    - name: Install Hermes
      ansible.builtin.shell: "{{ install }}"
      args: { creates: "{{ hermes }}" }

    - name: Make the folders
      ansible.builtin.file: { path: "{{ home }}/{{ item }}", state: directory }
      loop: "{{ folders }}"

    - name: Write the files
      ansible.builtin.copy: { src: "{{ item.path }}", dest: "{{ home }}/{{ item.path }}", mode: "0{{ item.mode }}" }
      loop: "{{ files }}"
      register: written

    - name: Set the units
      vars:
        rewritten: "{{ written.results | select('changed') | map(attribute='item.path') }}"
        restarts: "{{ rewritten | intersect(item.restartsFor) | length > 0 }}"
      ansible.builtin.systemd_service:
        name: "{{ item.unit }}"
        scope: user
        daemon_reload: "{{ item.unitFile in rewritten }}"
        enabled: "{{ item.running or omit }}"
        state: "{{ 'stopped' if not item.running else 'restarted' if restarts else 'started' }}"
      loop: "{{ profiles }}"
